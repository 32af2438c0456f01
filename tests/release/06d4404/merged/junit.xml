<?xml version="1.0" encoding="utf-8"?>
<testsuites name="convspec" tests="3" failures="2" errors="0" time="0.000">
<!-- 2 faults, 1 on a default pick -->
<testsuite name="hunt.faults" hostname="host" timestamp="2026-12-31T09:48:14Z" tests="2" failures="2" errors="0" time="0.000" skipped="0">
<testcase name="stray_write_stride_from_3" time="0" classname="hunt.faults"><failure type="out_of_bounds" message="new, default pick: fwd writes out of bounds when max(stride) &gt;= 3."><![CDATA[new, default pick: fwd writes out of bounds when max(stride) >= 3.
engines: im2col
when: max(stride) >= 3
checks: of those that match it, 625 failed and 0 passed
see: faults/stray_write_stride_from_3/report.md
see: faults/stray_write_stride_from_3/repro.py

im2col: out_of_bounds: it wrote 1 element after the result
reach: the first choice of the legacy heuristic
fault: stray_write_stride_from_3
at faults.conv:1
on seed 1 cpu:0 of host: CPU (not cuDNN)
reproduce: CONVSPEC_PLANT='[{"fault": "off_by_one", "algo": "direct", "when": "dir == dgrad and max(pad) >= 4"}, {"fault": "write_after_result", "algo": "im2col", "when": "dir == fwd and max(stride) >= 3"}]' convspec run -e 'dir=fwd type=f32 layout=nchw input=1x1x1 filter=1x1x1 stride=3 algo=im2col' --device cpu
workspace 96.0 KiB
]]></failure></testcase>
<testcase name="wrong_pad_from_4" time="0" classname="hunt.faults"><failure type="wrong" message="new, autotuning only: dgrad is wrong when max(pad) &gt;= 4."><![CDATA[new, autotuning only: dgrad is wrong when max(pad) >= 4.
engines: direct
when: max(pad) >= 4
checks: of those that match it, 962 failed and 0 passed
see: faults/wrong_pad_from_4/report.md
see: faults/wrong_pad_from_4/repro.py

direct: wrong: its result on dense integer data is not the convolution
reach: number 2 in a heuristic's list
fault: wrong_pad_from_4
at faults.conv:1
on seed 2 cpu:0 of host: CPU (not cuDNN)
reproduce: CONVSPEC_PLANT='[{"fault": "off_by_one", "algo": "direct", "when": "dir == dgrad and max(pad) >= 4"}]' convspec run -e 'dir=dgrad type=f32 layout=nchw input=1x1x1 filter=1x1x1 pad=4 algo=direct' --device cpu
1 of 1 elements wrong in the exact pass: the whole result
]]></failure></testcase><system-out><![CDATA[4 x CPU (not cuDNN)
This ran on the CPU device, which is not cuDNN.
Faults were planted on purpose: CONVSPEC_PLANT=[{"fault":"off_by_one","algo":"direct","when":"dir==dgradandmax(pad)>=4"},{"fault":"write_after_result","algo":"im2col","when":"dir==fwdandmax(stride)>=3"}]]]></system-out></testsuite>
<testsuite name="space" hostname="host" timestamp="2026-12-31T09:48:14Z" tests="1" failures="0" errors="0" time="0.000" skipped="0">
<testcase name="passing cases" time="0" classname="space"><system-out><![CDATA[7,308 cases]]></system-out></testcase><system-out><![CDATA[4 x CPU (not cuDNN)
This ran on the CPU device, which is not cuDNN.
Faults were planted on purpose: CONVSPEC_PLANT=[{"fault":"off_by_one","algo":"direct","when":"dir==dgradandmax(pad)>=4"},{"fault":"write_after_result","algo":"im2col","when":"dir==fwdandmax(stride)>=3"}]]]></system-out></testsuite>
</testsuites>
