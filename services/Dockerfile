# The servers in NAMES, run by ctl, for docker-compose.yaml.
FROM debian:12.11-slim
ARG NAMES
ENV NAMES=$NAMES RETALLY_SERVICES_HOME=/var/lib/services
COPY . /services
RUN /services/ctl install $NAMES
CMD ["bash", "-c", "/services/ctl restart $NAMES && exec sleep infinity"]
