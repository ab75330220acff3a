# Stands in for the official Node.js image. Node is conda-forge's.
ARG BASE_IMAGE
FROM $BASE_IMAGE
COPY node /usr/local/
ENV NODE_EXTRA_CA_CERTS=$PIP_CERT
