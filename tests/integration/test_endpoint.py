"""The HTTP interface, on real Ray Serve."""

import io

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from prometheus_client.parser import text_string_to_metric_families

import unhaze
from components.images import Picture, encode, read
from components.stack.processes import free_port
from tests.support.commands import Shell, eventually, program
from tests.support.pictures import hazed, photo, write_thermal_pairs

PIXELS = hazed(photo(0, 61, 83))
PNG, JPEG = (encode(Picture(PIXELS), name) for name in ("PNG", "JPEG"))


@pytest.fixture(scope="module")
def http(served):
    with httpx.Client(
        base_url=served.url, headers=served.headers, trust_env=False, timeout=60
    ) as client:
        yield client


def assert_alike(pixels, others):
    """The number of threads changes how a product is rounded."""
    np.testing.assert_allclose(pixels.astype(int), others, atol=1)


def bomb():
    file = io.BytesIO()
    Image.new("1", (20_000, 20_000)).save(file, "PNG")
    return file.getvalue()


def test_it_answers_as_the_python_interface_does(served, http):
    reply = http.post("/v1/models/fast/dehaze", content=PNG)
    assert_alike(read(reply.content).pixels, unhaze.load(served.folder / "fast")(PIXELS))
    assert reply.headers["X-Model-Version"] == http.get("/v1/models/fast").json()["version"]
    assert len(reply.headers.get_list("X-Request-ID")) == 1
    assert "dehaze;dur=" in reply.headers["Server-Timing"]


@pytest.mark.parametrize(
    ("query", "expected"), [("", "image/jpeg"), ("?format=webp", "image/webp")]
)
def test_the_answer_has_the_requests_format_unless_another_is_named(http, query, expected):
    reply = http.post(f"/v1/models/dcp/dehaze{query}", files={"image": JPEG})
    assert (
        reply.headers["Content-Type"]
        == Image.open(io.BytesIO(reply.content)).get_format_mimetype()
        == expected
    )


def test_strength_is_a_parameter(served, http):
    reply = http.post("/v1/models/fast/dehaze?strength=0.4", content=PNG)
    expected = unhaze.load(served.folder / "fast", strength=0.4)(PIXELS)
    assert_alike(read(reply.content).pixels, expected)


def test_prometheus_can_count_requests_with_the_endpoints_token(served, http):
    def counted():
        families = text_string_to_metric_families(http.get("/metrics").text)
        return [
            sample
            for family in families
            for sample in family.samples
            if sample.name == "ray_serve_num_http_requests_total"
            and sample.labels["application"] == "unhaze-model-dcp"
        ]

    http.post("/v1/models/dcp/dehaze", content=PNG)
    assert eventually(counted, 60, pause=1)[0].value >= 1
    assert httpx.get(f"{served.url}/metrics", trust_env=False).status_code == 401


def test_models_and_health(served, http):
    inputs = {model["name"]: model["inputs"] for model in http.get("/v1/models").json()["models"]}
    assert inputs == {"fast": ["image"], "dcp": ["image"], "fusion": ["image", "infrared"]}
    for path in ("/health/live", "/health/ready", "/docs", "/openapi.json"):
        assert httpx.get(served.url + path, trust_env=False).status_code == 200


@pytest.mark.parametrize(
    ("status", "route", "request_"),
    [
        (400, "fast/dehaze", lambda: {"content": b""}),
        (400, "fast/dehaze", lambda: {"content": JPEG[:900]}),
        (
            400,
            "fast/dehaze",
            lambda: {
                "content": PNG,
                "headers": {"Content-Type": "multipart/form-data; boundary=x"},
            },
        ),
        (401, "fast/dehaze", lambda: {"content": PNG, "headers": {"Authorization": "Bearer no"}}),
        (404, "absent/dehaze", lambda: {"content": PNG}),
        (413, "fast/dehaze", lambda: {"content": bytes(3_000_000)}),
        (413, "fast/dehaze", lambda: {"content": (bytes(100_000) for _ in range(30))}),
        (413, "fast/dehaze", lambda: {"content": bomb()}),
        (415, "fast/dehaze", lambda: {"content": b"a line of text"}),
        (422, "fast/dehaze?format=doc", lambda: {"content": PNG}),
        (422, "fast/dehaze?strength=nan", lambda: {"content": PNG}),
        (422, "fusion/dehaze", lambda: {"content": PNG}),
    ],
)
def test_a_bad_request_gets_its_status_and_harms_no_other(http, status, route, request_):
    reply = http.post(f"/v1/models/{route}", **request_())
    assert (reply.status_code, reply.headers["Content-Type"]) == (
        status,
        "application/problem+json",
    )
    assert reply.json()["detail"]
    assert http.post("/v1/models/fast/dehaze", content=PNG).is_success


def test_predict_gives_the_same_files_through_the_endpoint(served):
    write_thermal_pairs(served.folder / "rig", range(3))
    arguments = ["predict", "rig/visible", "--ir", "rig/infrared", "--model", "fusion"]
    served(*arguments, "-o", "here")
    served(*arguments, "-o", "there", "--endpoint", served.url)
    for name in ("0.png", "1.png", "2.png"):
        assert_alike(*(read(served.folder / at / name).pixels for at in ("here", "there")))


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(served):
    (served.folder / "schemathesis.toml").write_text('[parameters]\nname = "fusion"\n')
    header = f"Authorization: {served.headers['Authorization']}"
    options = [
        "--checks",
        "not_a_server_error",
        "--max-examples",
        40,
        "--seed",
        1,
        "--header",
        header,
    ]
    served("run", f"{served.url}/openapi.json", *options, module="schemathesis.cli")


@pytest.mark.slow
def test_the_page_dehazes_dropped_frames_and_loads_nothing_from_outside(served, tmp_path):
    write_thermal_pairs(tmp_path, [0])
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url.removeprefix("blob:")))
        page.goto(served.url)
        page.fill("#token", served.env["UNHAZE_TOKEN"])
        page.press("#token", "Enter")
        page.select_option("#model", "fusion")
        dropped = page.evaluate_handle(
            """(bytes) => {
                const transfer = new DataTransfer();
                const content = [new Uint8Array(bytes)];
                transfer.items.add(new File(content, "<i>.png", {type: "image/png"}));
                return transfer;
            }""",
            list((tmp_path / "visible/0.png").read_bytes()),
        )
        page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
        expect(page.locator("#status")).to_contain_text("thermal frame too")
        expect(page.locator(".drop").first).to_have_text("<i>.png")
        page.set_input_files("#infrared", tmp_path / "infrared/0.png")
        expect(page.locator("#after")).to_be_visible(timeout=30_000)
        page.fill("#split", "20")
        expect(page.locator("#before")).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
        with page.expect_download() as download:
            page.click("#download")
        assert read(download.value.path()).pixels.shape == (150, 200, 3)
        page.goto(f"{served.url}/docs")
        expect(page.locator("main")).to_contain_text("POST /v1/models/{name}/dehaze")
    assert all(url.startswith(served.url) for url in requested)


@pytest.mark.slow
def test_it_scales_to_zero_and_wakes_for_a_request(tmp_path):
    shell, port = Shell(tmp_path / "here"), free_port()
    settings = ["--set", "min_replicas=0", "--set", "downscale_seconds=1"]
    with shell.background("serve", "dcp", "--port", port, *settings) as server:
        eventually(lambda: "browser" in server.log.read_text())
        eventually(lambda: not shell.processes("unhaze-model-dcp"))
        url = f"http://127.0.0.1:{port}/v1/models/dcp/dehaze"
        assert httpx.post(url, content=PNG, trust_env=False, timeout=60).is_success
