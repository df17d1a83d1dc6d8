# GitHub builds this image in every job that uses the action, so each step here costs users time.
ARG BASE=python:3.13-slim
FROM ${BASE}

COPY requirements.txt /opt/dna-ci/
# pip and apt each keep one core busy, so they run side by side.
# Debian's git depends on Perl, which none of the git commands that dna-ci runs needs.
RUN pip install --quiet --no-cache-dir --disable-pip-version-check --root-user-action=ignore \
      --require-hashes --only-binary=:all: --no-deps --no-compile -r /opt/dna-ci/requirements.txt & \
    apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      -o Dpkg::Use-Pty=0 \
      -o Dpkg::Options::=--path-exclude='/usr/share/perl/*' \
      -o Dpkg::Options::=--path-exclude='/usr/lib/*/perl/*' \
      -o Dpkg::Options::=--path-exclude='/usr/lib/*/libperl.*' \
      -o Dpkg::Options::=--path-exclude='/usr/share/doc/*' \
      -o Dpkg::Options::=--path-exclude='/usr/share/locale/*' \
      -o Dpkg::Options::=--path-exclude='/usr/share/man/*' \
      git \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
 && wait $!

COPY entrypoint.py /opt/dna-ci/
COPY dna_ci /opt/dna-ci/dna_ci
# Importing compiles the dependencies that most runs load. The others are most of the code, and
# are compiled when a run needs them. The `dna-ci` script is for CI systems that use a shell.
RUN python -m compileall -q -j 0 /opt/dna-ci \
 && python -I -c 'import jsonschema_rs, msgspec, requests, yaml' \
 && chmod -R a+rX /opt/dna-ci \
 && printf '#!/bin/sh\nexec python -I /opt/dna-ci/entrypoint.py "$@"\n' > /usr/local/bin/dna-ci \
 && chmod 755 /usr/local/bin/dna-ci \
 && dna-ci --version

WORKDIR /github/workspace
# No shell, which would drop inputs that have a hyphen. -I keeps PYTHON* variables and the
# user's site-packages off the import path.
ENTRYPOINT ["python", "-I", "/opt/dna-ci/entrypoint.py"]
