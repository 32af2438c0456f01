# Include from .gitlab-ci.yml. The runner needs a GPU, cuDNN and convspec on its PATH.
convspec:
  tags: [gpu]
  timeout: 12h
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  script:
    # The sample is about five hours of one H100: `convspec check --gpus N` sizes it for more.
    # --max-time ends the run, with its reports, before the job's own limit kills it.
    # --roll-up keeps JUnit within GitLab's 100 MB and 500,000 tests for a job.
    - convspec run specs/nightly.conv --set "cover = sample(5000)" --out night --max-time 11h --baseline known-failures.txt --roll-up
  artifacts:
    when: always
    paths:
      - night
    reports:
      junit: night/junit*.xml

convspec-hunt:
  extends: convspec
  timeout: 9h
  script:
    # It fails on a new fault. To accept one, copy its block from faults.conv to known-faults.conv.
    - convspec hunt --out hunt --max-time 8h --known catalogue --known known-faults.conv
  artifacts:
    paths:
      - hunt
    reports:
      junit: hunt/junit*.xml
