# From the checkout's root:
#   launch/install.sh --package dist small
#   docker build -f launch/Dockerfile -t kan_dist dist
#   mkdir data && echo "$(openssl rand -hex 16) *" >data/keys
#   docker run -p 127.0.0.1:8080:8080 -v "$PWD/data:/data" --user "$(id -u)" -e HOME=/data kan_dist
FROM debian:12-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --create-home --home-dir /data kan
ARG PACKAGE=kan_dist-0.1.0-Linux-small
ADD ${PACKAGE}.tar.gz /opt/
ENV PATH=/opt/${PACKAGE}/bin:$PATH
# Models, the keys and the downloaded encoder live here.
USER kan
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["kan_dist"]
CMD ["serve", "starter", "--host", "0.0.0.0", "--keys", "/data/keys"]
