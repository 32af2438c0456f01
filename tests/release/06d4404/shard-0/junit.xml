<?xml version="1.0" encoding="utf-8"?>
<testsuites name="convspec" tests="13" failures="0" errors="1" time="0.003">
<!-- No failure in 4 checks, 2 on a default pick -->
<testsuite name="inline" hostname="host" timestamp="2026-12-31T09:48:20Z" tests="12" failures="0" errors="0" time="0.003" skipped="10">
<testcase name="dir=fwd type=f32 layout=nchw input=1x2x5 filter=2x2x3 bias=true seed=1" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=1x2x5 filter=2x2x3 bias=true seed=2" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=1x2x5 filter=2x2x3 bias=true seed=3" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=2x2x5 filter=2x2x3 bias=true seed=1" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=2x2x5 filter=2x2x3 bias=true seed=2" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=2x2x5 filter=2x2x3 bias=true seed=3" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=3x2x5 filter=2x2x3 bias=true seed=1" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=3x2x5 filter=2x2x3 bias=true seed=2" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=3x2x5 filter=2x2x3 bias=true seed=3" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=4x2x5 filter=2x2x3 bias=true seed=1" time="0.002" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=4x2x5 filter=2x2x3 bias=true seed=2" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=4x2x5 filter=2x2x3 bias=true seed=3" time="0" classname="inline"><skipped type="not_run" message="not run"/></testcase><system-out><![CDATA[CPU (not cuDNN)
This ran on the CPU device, which is not cuDNN.
Faults were planted on purpose: CONVSPEC_PLANT=[{"fault":"hang","seed":3,"seconds":600}]]]></system-out></testsuite>
<testsuite name="convspec.(run)" hostname="host" timestamp="2026-12-31T09:48:20Z" tests="1" failures="0" errors="1" time="0.000" skipped="0">
<testcase name="every case was checked" time="0" classname="convspec.(run)"><error type="incomplete" message="10 cases not run: --max-time ran out. `convspec resume` runs the rest."><![CDATA[10 cases not run: --max-time ran out. `convspec resume` runs the rest.]]></error></testcase><system-out><![CDATA[CPU (not cuDNN)
This ran on the CPU device, which is not cuDNN.
Faults were planted on purpose: CONVSPEC_PLANT=[{"fault":"hang","seed":3,"seconds":600}]]]></system-out></testsuite>
</testsuites>
