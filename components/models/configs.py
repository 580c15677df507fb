"""What it takes to rebuild each network. Recipes and bundles both hold one of these."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from components.settings import Settings, added


class BaseConfig(Settings):
    @property
    def inputs(self) -> tuple[str, ...]:
        return ("image",)


class FFAConfig(BaseConfig):
    groups: ClassVar[int] = 3
    name: Literal["ffa"] = "ffa"
    width: int = Field(64, ge=16, multiple_of=16)
    blocks: int = Field(19, ge=1)
    # Published weights add the normalised input to the output. From scratch, the plain input is
    # a far better start.
    skip: Literal["plain", "normalised"] = "plain"

    @property
    def reach(self) -> int:
        """How many pixels away an input can change the output, other than through a mean."""
        return self.groups * (2 * self.blocks + 1) + 3

    @property
    def means_shape(self) -> tuple[int, int, int]:
        """One global mean for each block and each group."""
        return self.groups * (self.blocks + 1), 1, self.width


class FieldConfig(BaseConfig):
    """A network that sees every picture at one working size, and predicts a field."""

    thumbnail: int = Field(128, ge=32, multiple_of=32)


class SwiftConfig(FieldConfig):
    name: Literal["swift"] = "swift"
    width: int = Field(16, ge=4, multiple_of=4)
    # Takes out the colour casts that a high gain would make of the haze's own shades.
    decast: bool = added(False)


class IPRConfig(FieldConfig):
    name: Literal["ipr"] = "ipr"
    width: int = Field(8, ge=8, multiple_of=8)
    # The paper's ablation: its structure module, and its fusion strategy rather than a sum.
    msfe: bool = True
    afwf: bool = True
    # Without, the same network is always given a blank frame: the baseline that thermal must beat.
    infrared: bool = True

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("image", "infrared") if self.infrared else ("image",)


NetworkConfig = Annotated[FFAConfig | SwiftConfig | IPRConfig, Field(discriminator="name")]
