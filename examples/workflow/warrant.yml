# Copy this file to .github/workflows/, and then:
#
#   - set WARRANT_REPOSITORY and WARRANT_COMMIT below;
#   - create an environment named "signing", limited to the main branch, with the secret
#     WARRANT_SIGNING_KEY: the file that `warrant key generate` writes.
#
# The tests run in one job and the key is in another, so no test can read it. A pull
# request needs no secret, no configuration variable and no write access, so one from a fork works too.
name: warrant

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # A public copy of Warrant, and the full hash of the commit to build. They are
  # written here because a pull request from a fork gets no configuration variables.
  WARRANT_REPOSITORY: OWNER/NAME
  WARRANT_COMMIT: COMMIT

jobs:
  # Built apart, so that the tests cannot alter the program that is given the key.
  build:
    runs-on: ubuntu-latest
    outputs:
      artifact: ${{ steps.upload.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@v7
        with:
          repository: ${{ env.WARRANT_REPOSITORY }}
          ref: ${{ env.WARRANT_COMMIT }}
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go build -o "$RUNNER_TEMP/warrant" ./cmd/warrant
      - id: upload
        uses: actions/upload-artifact@v7
        with:
          name: warrant
          path: ${{ runner.temp }}/warrant

  validate:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          artifact-ids: ${{ needs.build.outputs.artifact }}
          path: ${{ runner.temp }}
      - name: Validate
        run: |
          chmod +x "$RUNNER_TEMP/warrant"
          "$RUNNER_TEMP/warrant" validate --unsigned --out "$RUNNER_TEMP/unsigned.json" --format github
      # A certificate that fails is a record too.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: unsigned
          path: ${{ runner.temp }}/unsigned.json
          if-no-files-found: error

  # This job runs none of the repository's code.
  sign:
    needs: [build, validate]
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    environment: signing
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Into a directory of its own: the tests could have put anything in it.
      - uses: actions/download-artifact@v8
        with:
          name: unsigned
          path: ${{ runner.temp }}/unsigned
      - uses: actions/download-artifact@v8
        with:
          artifact-ids: ${{ needs.build.outputs.artifact }}
          path: ${{ runner.temp }}
      - name: Sign
        env:
          SIGNING_KEY: ${{ secrets.WARRANT_SIGNING_KEY }}
        run: |
          cd "$RUNNER_TEMP"
          chmod +x warrant
          trap 'rm -f key.pem' EXIT
          (umask 077 && printenv SIGNING_KEY >key.pem)
          ./warrant sign unsigned/unsigned.json --key key.pem --out certificate.json
          ./warrant key public --key key.pem >public.pem
      - uses: actions/upload-artifact@v7
        with:
          name: certificate
          path: ${{ runner.temp }}/certificate.json
      - name: Gate
        run: |
          "$RUNNER_TEMP/warrant" gate "$RUNNER_TEMP/certificate.json" --key "$RUNNER_TEMP/public.pem"
