packages=(python3-venv curl)
programs=(python3 curl)

fetch() {
  cmp -s "$here/s3/requirements.txt" "$top/moto/requirements.txt" && return
  python3 -m venv --clear "$top/moto"
  "$top/moto/bin/pip" install -q --disable-pip-version-check -r "$here/s3/requirements.txt"
  cp "$here/s3/requirements.txt" "$top/moto/"
}

start() {
  launch s3 9000 env AWS_EC2_METADATA_DISABLED=true "$top/moto/bin/moto_server" -H 127.0.0.1 -p 9000
  await s3 curl --noproxy '*' -fsS -X PUT http://127.0.0.1:9000/retally
}

connections() {
  # The keys are dummies. The last line keeps AWS's libraries from asking a metadata address.
  printf 'export %s\n' AWS_ENDPOINT_URL=http://127.0.0.1:9000 AWS_DEFAULT_REGION=us-east-1 \
    AWS_ACCESS_KEY_ID=retally AWS_SECRET_ACCESS_KEY=retally AWS_EC2_METADATA_DISABLED=true
}
