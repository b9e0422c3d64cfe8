# A master. From the top of the repository: docker build -f packaging/Dockerfile -t brine-master .
FROM node:22-bookworm-slim AS build
WORKDIR /build
COPY . .
RUN npm ci --no-audit --no-fund && npm pack --ignore-scripts --pack-destination /tmp

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git gnupg openssh-client python3 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /tmp/brinestack-*.tgz /tmp/
RUN npm install --global --no-audit --no-fund /tmp/brinestack-*.tgz \
  && rm -rf /tmp/brinestack-*.tgz /root/.npm \
  && install -d -o node -g node /var/lib/brine /run/brine
USER node
VOLUME /var/lib/brine
EXPOSE 4506
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:4506/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["brine-master", "--log-file-level=quiet"]
CMD ["--log-level=info"]
