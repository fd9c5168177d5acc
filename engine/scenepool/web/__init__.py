"""The Gradio app. It shows what the library returns and computes nothing itself."""

import os
import sys

# Read by Gradio as it is imported and as each app is built.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
# Even with monitoring off, Gradio would summarise its last 10,000 events after each one.
os.environ["GRADIO_ANALYTICS_CACHE_FREQUENCY"] = str(sys.maxsize)
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
