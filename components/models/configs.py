"""What it takes to rebuild each network. Recipes and bundles both hold one of these."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from components.settings import Settings


class BaseConfig(Settings):
    # Whether the graph takes any height and width.
    free_size: ClassVar[bool] = True

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("image",)

    @property
    def working_size(self) -> tuple[int, int] | None:
        """The size at which a network that predicts a field sees every picture."""
        return None


class FFAConfig(BaseConfig):
    name: Literal["ffa"] = "ffa"
    width: int = Field(64, ge=16, multiple_of=16)
    blocks: int = Field(19, ge=1)
    # Published weights add the normalised input to the output. From scratch, the plain input is
    # a far better start.
    skip: Literal["plain", "normalised"] = "plain"


class FieldConfig(BaseConfig):
    thumbnail: int = Field(128, ge=32, multiple_of=32)

    @property
    def working_size(self) -> tuple[int, int]:
        return self.thumbnail, self.thumbnail


class SwiftConfig(FieldConfig):
    free_size: ClassVar[bool] = False
    name: Literal["swift"] = "swift"
    width: int = Field(16, ge=4, multiple_of=4)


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
