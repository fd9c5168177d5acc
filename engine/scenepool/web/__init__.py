"""The Gradio app. It shows what the library returns and computes nothing itself."""

import os

# Read by Gradio as it is imported and as each app is built.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
