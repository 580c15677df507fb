"""What it takes to rebuild each network. Recipes and bundles both hold one of these."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from components.settings import Settings


class BaseConfig(Settings):
    inputs: ClassVar[tuple[str, ...]] = ("image",)

    @property
    def fixed_size(self) -> tuple[int, int] | None:
        """The one input size of the network's graph, unless it takes any."""
        return None


class FFAConfig(BaseConfig):
    name: Literal["ffa"] = "ffa"
    width: int = Field(64, ge=16, multiple_of=16)
    blocks: int = Field(19, ge=1)
    # Published weights add the normalised input to the output. From scratch, the plain input is
    # a far better start.
    skip: Literal["plain", "normalised"] = "plain"


class SwiftConfig(BaseConfig):
    name: Literal["swift"] = "swift"
    width: int = Field(16, ge=4, multiple_of=4)
    thumbnail: int = Field(128, ge=32, multiple_of=32)

    @property
    def fixed_size(self) -> tuple[int, int]:
        return self.thumbnail, self.thumbnail


NetworkConfig = Annotated[FFAConfig | SwiftConfig, Field(discriminator="name")]
