# A GitHub Actions job. Any CI will do: the sweep exits 1 on a miss, and leaves junit.xml and report.html.
name: requirements
on: [push]
jobs:
  sweep:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - run: pip install .
      - run: aetherion sweep examples/ci/damper.toml --runs 200 -o results
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: results
