FROM python:3.12-slim

RUN useradd --create-home --uid 1000 scenepool
USER 1000
WORKDIR /home/scenepool/app
ENV PATH=/home/scenepool/venv/bin:$PATH \
    VIRTUAL_ENV=/home/scenepool/venv \
    GRADIO_SERVER_NAME=0.0.0.0 \
    GRADIO_SERVER_PORT=7860

COPY --chown=1000 requirements.txt .
RUN python -m venv "$VIRTUAL_ENV" \
    && pip install --no-cache-dir uv \
    && uv pip install --no-cache --compile-bytecode --torch-backend cpu -r requirements.txt

COPY --chown=1000 . .
RUN uv pip install --no-cache --no-deps . && scenepool prepare
ENV HF_HUB_OFFLINE=1

EXPOSE 7860
# The start period allows for preparing the networks again on a CPU other than the one that built the image.
HEALTHCHECK --interval=30s --timeout=10s --start-period=5m \
    CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:7860/config')"]
CMD ["scenepool", "serve"]
