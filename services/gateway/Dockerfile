# Build from the repository root. This image holds no torch.
FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1
WORKDIR /src

COPY pyproject.toml requirements.lock ./
RUN pip install "pip>=25.1" && pip install --constraint requirements.lock --group gateway
COPY . .
RUN pip install --no-deps . && useradd --create-home --uid 10001 reflectory

USER 10001
WORKDIR /home/reflectory
EXPOSE 8000
CMD ["reflectory", "serve", "gateway", "--host", "0.0.0.0", "--port", "8000"]
