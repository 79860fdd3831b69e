# Build from the repository root. This image holds no torch.
FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 XDG_DATA_HOME=/data
WORKDIR /src

COPY pyproject.toml requirements.lock ./
RUN pip install "pip>=25.1" && pip install --constraint requirements.lock --group practice
COPY . .
RUN pip install --no-deps . && useradd --create-home --uid 10001 reflectory \
    && install --directory --owner reflectory /data

USER 10001
WORKDIR /home/reflectory
EXPOSE 8004
CMD ["reflectory", "serve", "practice", "--host", "0.0.0.0", "--port", "8004"]
