{# Removes the incoming rows that are duplicates. #}
DELETE FROM incoming USING repeats WHERE incoming._file = repeats._file AND incoming._row = repeats._row
