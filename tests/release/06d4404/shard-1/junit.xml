<?xml version="1.0" encoding="utf-8"?>
<testsuites name="convspec" tests="12" failures="0" errors="0" time="0.015">
<!-- No failure in 24 checks, 12 on a default pick -->
<testsuite name="inline" hostname="host" timestamp="2026-12-31T09:48:21Z" tests="12" failures="0" errors="0" time="0.015" skipped="0">
<testcase name="dir=fwd type=f32 layout=nchw input=1x2x5 filter=2x2x3 seed=1" time="0.002" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=1x2x5 filter=2x2x3 seed=2" time="0.002" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=1x2x5 filter=2x2x3 seed=3" time="0.002" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=2x2x5 filter=2x2x3 seed=1" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=2x2x5 filter=2x2x3 seed=2" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=2x2x5 filter=2x2x3 seed=3" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=3x2x5 filter=2x2x3 seed=1" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=3x2x5 filter=2x2x3 seed=2" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=3x2x5 filter=2x2x3 seed=3" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=4x2x5 filter=2x2x3 seed=1" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=4x2x5 filter=2x2x3 seed=2" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase>
<testcase name="dir=fwd type=f32 layout=nchw input=4x2x5 filter=2x2x3 seed=3" time="0.001" classname="inline"><system-out><![CDATA[cpu:0: 2 pass (direct, im2col)]]></system-out></testcase><system-out><![CDATA[CPU (not cuDNN)
This ran on the CPU device, which is not cuDNN.]]></system-out></testsuite>
</testsuites>
