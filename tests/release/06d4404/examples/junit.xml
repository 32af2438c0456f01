<?xml version="1.0" encoding="utf-8"?>
<testsuites name="convspec" tests="2" failures="0" errors="0" time="0.000">
<!-- No new failure; 2 known failures, 1 on a default pick -->
<testsuite name="faults.stray_write_stride_from_3.smallest" hostname="host" timestamp="2026-12-31T09:48:20Z" tests="1" failures="0" errors="0" time="0.000" skipped="1">
<testcase name="dir=fwd type=f32 layout=nchw input=1x1x1 filter=1x1x1 stride=3" time="0" classname="faults.stray_write_stride_from_3.smallest"><skipped type="known_failure" message="known failure: [default pick] stray_write_stride_from_3: im2col: out_of_bounds: it wrote 1 element after the result"><![CDATA[im2col: out_of_bounds: it wrote 1 element after the result
reach: the first choice of the legacy heuristic
fault: stray_write_stride_from_3
at hunt/faults.conv:12
on cpu:0 of host: CPU (not cuDNN)
reproduce: CONVSPEC_PLANT='[{"fault": "off_by_one", "algo": "direct", "when": "dir == dgrad and max(pad) >= 4"}, {"fault": "write_after_result", "algo": "im2col", "when": "dir == fwd and max(stride) >= 3"}]' convspec run -e 'dir=fwd type=f32 layout=nchw input=1x1x1 filter=1x1x1 stride=3 algo=im2col' --device cpu
the spec expects this: fwd writes out of bounds when max(stride) >= 3.
workspace 96.0 KiB

cpu:0: 1 out_of_bounds (im2col)]]></skipped></testcase><system-out><![CDATA[CPU (not cuDNN)
This ran on the CPU device, which is not cuDNN.
Faults were planted on purpose: CONVSPEC_PLANT=[{"fault":"off_by_one","algo":"direct","when":"dir==dgradandmax(pad)>=4"},{"fault":"write_after_result","algo":"im2col","when":"dir==fwdandmax(stride)>=3"}]]]></system-out></testsuite>
<testsuite name="faults.wrong_pad_from_4.smallest" hostname="host" timestamp="2026-12-31T09:48:20Z" tests="1" failures="0" errors="0" time="0.000" skipped="1">
<testcase name="dir=dgrad type=f32 layout=nchw input=1x1x1 filter=1x1x1 pad=4" time="0" classname="faults.wrong_pad_from_4.smallest"><skipped type="known_failure" message="known failure: [autotuning only] wrong_pad_from_4: direct: wrong: its result on dense integer data is not the convolution"><![CDATA[direct: wrong: its result on dense integer data is not the convolution
reach: number 2 in a heuristic's list
fault: wrong_pad_from_4
at hunt/faults.conv:23
on cpu:0 of host: CPU (not cuDNN)
reproduce: CONVSPEC_PLANT='[{"fault": "off_by_one", "algo": "direct", "when": "dir == dgrad and max(pad) >= 4"}, {"fault": "write_after_result", "algo": "im2col", "when": "dir == fwd and max(stride) >= 3"}]' convspec run -e 'dir=dgrad type=f32 layout=nchw input=1x1x1 filter=1x1x1 pad=4 algo=direct' --device cpu
the spec expects this: dgrad is wrong when max(pad) >= 4.
1 of 1 elements wrong in the exact pass: the whole result
  at [0, 0, 0]: expected 1, got 2

cpu:0: 1 wrong (direct)]]></skipped></testcase><system-out><![CDATA[CPU (not cuDNN)
This ran on the CPU device, which is not cuDNN.
Faults were planted on purpose: CONVSPEC_PLANT=[{"fault":"off_by_one","algo":"direct","when":"dir==dgradandmax(pad)>=4"},{"fault":"write_after_result","algo":"im2col","when":"dir==fwdandmax(stride)>=3"}]]]></system-out></testsuite>
</testsuites>
