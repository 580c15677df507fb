import pytest

from components.errors import UsageError
from components.recipes import BUILT_IN, load_recipe, parse_overrides
from components.recipes.sweeps import BUILT_IN_SWEEPS, load_sweep

TEXT = "# légère\nextends: swift-cpu\ntrain:\n#  steps: 5\noptimiser:\n  lr: 1e-4\n"


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.yaml")), ids=lambda path: path.stem)
def test_built_in_recipes_run_where_their_name_says(path):
    assert (load_recipe(path.stem).resources.device == "cpu") == path.stem.endswith(
        ("-cpu", "starter")
    )


@pytest.mark.parametrize("path", sorted(BUILT_IN_SWEEPS.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_variants_of_built_in_sweeps_are_valid_and_differ(path):
    sweep = load_sweep(path.stem)
    recipes = {load_recipe(sweep.recipe, sweep.set | one) for one in sweep.variants.values()}
    assert len(recipes) == len(sweep.variants)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_recipe_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "my recipé.yaml"
    path.write_text(TEXT, encoding, newline=newline)
    assert load_recipe(str(path)) == load_recipe("swift-cpu", {"optimiser.lr": 0.0001})


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.stpes=5", "did you mean 'steps'"),
        ("train.steps=0", "train.steps"),
        ("optimiser.lr=.nan", "finite"),
        ("resources.workers=3", "multiple of 3"),
        ("losses.objective=fusion", "takes thermal"),
        ("train.steps", "KEY=VALUE"),
        ("train.steps=[", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(assignment, message):
    with pytest.raises(UsageError, match=message):
        load_recipe("swift-cpu", parse_overrides([assignment]))


def test_a_recipe_in_a_legacy_encoding_is_named(tmp_path):
    (tmp_path / "old.yaml").write_text(TEXT, "cp1252")
    with pytest.raises(UsageError, match="not UTF-8"):
        load_recipe(str(tmp_path / "old.yaml"))


def test_a_recipe_cannot_extend_itself(tmp_path):
    (tmp_path / "loop.yaml").write_text("extends: loop.yaml")
    with pytest.raises(UsageError, match="extends itself"):
        load_recipe(str(tmp_path / "loop.yaml"))
