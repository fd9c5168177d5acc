"""The published checkpoints, pinned, and their download."""

import os
from dataclasses import dataclass
from pathlib import Path

from scenepool.errors import ModelError


@dataclass(frozen=True)
class Checkpoint:
    repository: str
    revision: str

    def __str__(self) -> str:
        return f"{self.repository}@{self.revision}"

    def file(self, name: str) -> Path:
        """The file's place in the Hugging Face cache. A pinned revision that is cached needs no network."""
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.repository, name, revision=self.revision))
        except Exception as error:  # The hub client passes on the errors of whichever HTTP library it uses.
            raise ModelError(
                f"The model {self.repository} could not be downloaded ({type(error).__name__}). The first run needs "
                "a connection to huggingface.co and 3 GB of free disk; after that scenepool works offline."
            ) from error

    def folder(self) -> Path:
        """A folder with the configuration and the weights."""
        self.file("config.json")
        return self.file("model.safetensors").parent


SIGLIP = Checkpoint("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2")
# Its 21,841 outputs follow timm's "imagenet-22k" list. The "_ms" and "21k-goog" lists are in other orders.
CONVNEXT = Checkpoint("timm/convnext_tiny.fb_in22k", "342f2588bb2ea79d793d0712c9be16ec6ae0149a")
