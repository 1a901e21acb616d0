# Targets: `cpu` (the default) and `gpu`, which also needs the NVIDIA Container Toolkit on the host.
FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/segue
ENV PATH=/opt/segue/bin:$PATH PIP_NO_CACHE_DIR=1
COPY . .
RUN pip install --constraint constraints.txt ".[s3]"

FROM build AS build-gpu
RUN scripts/use-gpu /opt/segue

FROM python:3.11-slim AS base
RUN useradd --uid 1000 --create-home segue && install --directory --owner segue --mode 700 /data
ENV PATH=/opt/segue/bin:$PATH SEGUE_DATA_DIR=/data NUMBA_CACHE_DIR=/data/compiled
USER segue
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["segue"]
CMD ["serve", "--host", "0.0.0.0"]

FROM base AS gpu
COPY --from=build-gpu /opt/segue /opt/segue
ENV SEGUE_DEVICE=cuda

FROM base AS cpu
COPY --from=build /opt/segue /opt/segue
