# Copy this to .github/workflows/ in a workspace's repository. It needs a default DVC remote in .dvc/config,
# that remote's credentials as secrets, and a requirements.txt that pins phrasemill[s3].
# Git keeps params.yaml, the link releases/current and a .dvc file for each release; the remote keeps the rest.
name: retrain

on:
  # Twice a week, because GitHub drops a cache that has gone unused for seven days.
  schedule:
    - cron: "17 3 * * 1,4"
  workflow_dispatch:

# Each run has a machine of its own, so the workspace's lock cannot keep two apart.
concurrency:
  group: retrain

permissions:
  contents: write

jobs:
  retrain:
    runs-on: ubuntu-latest
    timeout-minutes: 340
    env:
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
      # Optional: with s3://BUCKET/FOLDER here, each parse is kept as soon as it ends, whatever GitHub drops.
      PHRASEMILL_STORAGE: ${{ vars.PHRASEMILL_STORAGE }}
    steps:
      - uses: actions/checkout@v5
        with:
          # The branch's tip, with whatever the run before this one pushed.
          ref: ${{ github.ref }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: pip install --requirement requirements.txt
      # Parsed shards and checkpoints. Without them a run gives the same result, but parses the whole corpus.
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/phrasemill
          key: phrasemill-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: phrasemill-

      - name: Fetch the releases
        id: fetch
        run: |
          if [ -d releases ]; then dvc pull releases/*.dvc; fi

      - name: Retrain
        id: retrain
        # Less than the job's, which leaves time to keep the parses.
        timeout-minutes: 310
        run: |
          status=0
          phrasemill retrain . >"$RUNNER_TEMP/summary.json" || status=$?
          cat "$RUNNER_TEMP/summary.json"
          case $status in
            0) echo outcome=promoted ;;
            3) echo outcome=unchanged ;;
            4) echo outcome=rejected ;;
            *) exit "$status" ;;
          esac >>"$GITHUB_OUTPUT"

      # actions/cache itself would save only after a job that succeeded.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ~/.cache/phrasemill
          key: phrasemill-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Store the releases
        id: store
        if: steps.retrain.outputs.outcome != 'unchanged'
        run: |
          rm -f releases/*.dvc
          dvc add releases/v*/
          # The data goes first, so that no commit names a release that the remote lacks.
          dvc push releases/*.dvc
          git add --all params.yaml releases
          git -c user.name=phrasemill -c user.email=none commit --message "Retrain"
          git push
          phrasemill releases .

      - name: Fail, so that someone is told of a rejection
        if: steps.retrain.outputs.outcome == 'rejected'
        run: exit 1
