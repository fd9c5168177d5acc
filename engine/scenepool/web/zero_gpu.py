"""ZeroGPU starts a Space only if a `spaces.GPU` function is bound to an event.

The networks stay on the CPU there, so visitors spend no GPU quota and wait for no device.
"""

import gradio as gr

from scenepool.web.controls import INTERNAL


def bind_gpu_function() -> None:
    import spaces  # Every Space has it installed.

    @spaces.GPU(duration=5)
    def gpu_name() -> str:
        import torch

        return torch.cuda.get_device_name()

    gr.Button(visible=False).click(gpu_name, None, gr.Textbox(visible=False), **INTERNAL)
