{# Makes the pipeline's `database`. #}
CREATE DATABASE IF NOT EXISTS {{ database | name }}
