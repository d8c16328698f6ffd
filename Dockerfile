# One image for every service: `broadsheet serve SERVICE` chooses which one a container runs.
FROM python:3.13-slim AS libraries
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
COPY requirements/runtime.txt .
# Rattler only installs the embedded Solr, and the libraries' own tests are never run.
RUN python -m venv --without-pip /opt/venv \
 && grep -v '^py-rattler=' runtime.txt | pip --python /opt/venv install --quiet --no-deps -r /dev/stdin \
 && find /opt/venv -type d -name tests -prune -exec rm -r {} +
ARG EMBEDDING_MODEL=Xenova/all-MiniLM-L6-v2
RUN HF_HUB_DISABLE_TELEMETRY=1 /opt/venv/bin/hf download --cache-dir /opt/models \
      "$EMBEDDING_MODEL" onnx/model_quantized.onnx tokenizer.json \
 && chmod -R a+rX /opt/models
# What no service loads: charts, the model's downloader, C sources, ONNX's C library and tools, and the larger word lists.
RUN pip --python /opt/venv uninstall --quiet --yes \
      matplotlib contourpy cycler fonttools kiwisolver pillow pyparsing hf-xet setuptools \
 && cd /opt/venv/lib/python*/site-packages \
 && rm -r onnxruntime/capi/libonnxruntime.so.* onnxruntime/quantization onnxruntime/tools onnxruntime/transformers \
      wordfreq/data/large_* wordfreq/data/jieba_* \
 && find . -regex '.*[.]\(a\|c\|cpp\|h\|pxd\|pyi\|pyx\)' -type f -delete

FROM libraries AS product
COPY pyproject.toml README.md LICENSE /source/
COPY solr /source/solr
COPY services /source/services
RUN pip --python /opt/venv install --quiet --no-deps --prefix /product /source

FROM python:3.13-slim
RUN useradd --uid 10001 --home-dir /tmp broadsheet \
 && install -d -o broadsheet /secrets/broadsheet /secrets/postgres /secrets/solr
COPY --from=libraries /opt /opt
ARG EMBEDDING_MODEL=Xenova/all-MiniLM-L6-v2
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 \
    HF_HUB_CACHE=/opt/models BROADSHEET_EMBEDDING_MODEL=$EMBEDDING_MODEL BROADSHEET_DATA=/tmp/broadsheet
COPY --chown=broadsheet deploy/make_secrets.py /opt/
COPY --from=product /product /opt/venv
USER 10001
EXPOSE 8000
# Bash, since starting Python this often would cost more than the idle service does.
HEALTHCHECK --interval=10s --timeout=10s --start-period=5m CMD ["bash", "-c", \
    "exec 3<>/dev/tcp/127.0.0.1/8000 && printf 'GET /health/ready HTTP/1.0\\r\\n\\r\\n' >&3 && reply=$(cat <&3) && echo \"${reply##*$'\\n'}\" && [[ $reply == 'HTTP/1.1 200'* ]]"]
ENTRYPOINT ["broadsheet"]
CMD ["--help"]
