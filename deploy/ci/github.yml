# Copy to .github/workflows/convspec.yml. The runner needs the label gpu, cuDNN, and convspec on its PATH.
name: convspec

on:
  schedule:
    - cron: "0 18 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 720
    steps:
      - uses: actions/checkout@v7
      - run: touch known-faults.conv
      # models/ has a recording of each model, from `convspec record`. Each model of GPU checks them all.
      # --max-time ends the run, with its reports, before the job's own limit kills it.
      - run: convspec verify models/ --out night --max-time 11h --known known-faults.conv
      - if: always()
        run: cat night/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: convspec
          path: night

  hunt:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 540
    steps:
      - uses: actions/checkout@v7
      - run: touch known-faults.conv
      # It fails on a new fault. To accept one, copy its block from faults.conv to known-faults.conv.
      - run: convspec hunt --out hunt --max-time 8h --known catalogue --known known-faults.conv
      - if: always()
        run: cat hunt/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: convspec-hunt
          path: hunt
