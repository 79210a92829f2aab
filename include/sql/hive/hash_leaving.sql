{# A hash of the `key` of each row that leaves in `delta`. #}
SELECT hash({{ key | names }}) FROM ({{ delta }}) delta WHERE `_sign` < 0
