# From the project's root:
#   CPU   docker build -f infra/Dockerfile -t unhaze --build-arg TORCH_INDEX=URL .
#   CUDA  docker build -f infra/Dockerfile -t unhaze:cuda .
# TORCH_INDEX is PyTorch's index of CPU wheels. Without it pip takes the CUDA build, which brings
# its own CUDA libraries and also runs on a CPU, but is some gigabytes larger.
FROM python:3.14-slim AS build
ARG TORCH_INDEX=""
RUN python -m venv /opt/unhaze
ENV PATH=/opt/unhaze/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt ./
RUN pip install --constraint constraints.txt ${TORCH_INDEX:+--index-url "$TORCH_INDEX" --no-deps} torch
COPY . .
RUN pip install --constraint constraints.txt '.[postgres]'

FROM python:3.14-slim
# KubeRay's health probes call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 unhaze \
    && install --directory --owner unhaze /workspace
COPY --from=build /opt/unhaze /opt/unhaze
USER 1000
# Without this file in its home, Ray asks the cloud's metadata addresses as it starts.
RUN echo '{}' > /home/unhaze/ray_bootstrap_config.yaml
# The servers' own commands don't pass through Unhaze, which would set these.
ENV PATH=/opt/unhaze/bin:$PATH \
    HOME=/home/unhaze \
    PYTHONSAFEPATH=1 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    DO_NOT_TRACK=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    ORT_DISABLE_TELEMETRY=1 \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS=false \
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    MLFLOW_DISABLE_AGENT_HINT=1 \
    DVC_NO_ANALYTICS=1 \
    ITERATIVE_DO_NOT_TRACK=1 \
    DVC_STUDIO_OFFLINE=1
WORKDIR /workspace
CMD ["unhaze", "--help"]
