# Include from .gitlab-ci.yml. The runner needs a GPU, cuDNN and convspec on its PATH.
convspec:
  tags: [gpu]
  timeout: 12h
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  before_script:
    - touch known-faults.conv
  script:
    # models/ has a recording of each model, from `convspec record`. Each model of GPU checks them all.
    # --max-time ends the run, with its reports, before the job's own limit kills it.
    # --roll-up keeps JUnit within GitLab's 100 MB and 500,000 tests for a job.
    - convspec verify models/ --out night --max-time 11h --known known-faults.conv --roll-up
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
