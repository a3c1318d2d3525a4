FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/multidispatch UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
# Dependencies first, so that their layer survives a change to our code.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY README.md LICENSE ./
COPY multidispatch multidispatch
RUN uv sync --locked --no-dev --no-editable

FROM python:3.12-slim
COPY --from=build /opt/multidispatch /opt/multidispatch
ENV PATH=/opt/multidispatch/bin:$PATH
# A number, or the kubelet cannot verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["multidispatch"]
CMD ["run"]
