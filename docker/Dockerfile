FROM python:3.11-slim-bookworm
WORKDIR /opt/mocap-synth
COPY . .
RUN VENV=/opt/venv PIP_NO_CACHE_DIR=1 scripts/setup.sh \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 synth \
    && install -d -o synth -m 700 /store
ENV PATH=/opt/venv/bin:$PATH SYNTH_STORE=/store
USER synth
# Build the body model now, so that no worker has to.
RUN python -c "from synth.body.library import load_body; load_body()" && rm -rf /home/synth/.cache/anny
EXPOSE 8000
ENTRYPOINT ["synth"]
CMD ["serve", "--host", "0.0.0.0"]
