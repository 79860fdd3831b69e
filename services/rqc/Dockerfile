# Build from the repository root. On Linux, torch brings its own CUDA libraries.
FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 HF_HOME=/models XDG_CACHE_HOME=/models
# The image has no C compiler for torch to build Triton kernels with.
ENV TORCH_DISABLE_NATIVE_JIT=1
WORKDIR /src

COPY requirements.lock ./
RUN pip install --constraint requirements.lock torch
COPY . .
RUN pip install --constraint requirements.lock . \
    && useradd --create-home --uid 10001 reflectory \
    && install --directory --owner reflectory /models

USER 10001
WORKDIR /home/reflectory
EXPOSE 8002
CMD ["reflectory", "serve", "rqc", "--host", "0.0.0.0", "--port", "8002"]
