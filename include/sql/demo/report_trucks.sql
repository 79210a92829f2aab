{# Lists the trucks that use most fuel. Hive SQL; no parameters. #}
SELECT truckid, trips, round(avg_mpg, 2) AS avg_mpg, round(median_mpg, 2) AS median_mpg
FROM mileage_by_truck
ORDER BY avg_mpg, truckid
LIMIT 5
