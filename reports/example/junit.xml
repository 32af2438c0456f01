<?xml version="1.0" encoding="utf-8"?>
<testsuites name="convspec" tests="3" failures="1" errors="0" time="1.256">
<!-- 1 failure, 1 on a default pick -->
<testsuite name="model.fwd_1" hostname="vm" timestamp="2026-12-29T04:37:26Z" tests="1" failures="0" errors="0" time="0.406" skipped="0">
<testcase name="dir=fwd type=bf16 layout=nchw input=8x128x1x784 filter=8x128x1x7 pad=0x24 dilation=1x4" time="0.406" classname="model.fwd_1"><system-out><![CDATA[gpu:0: 2 pass (implicit_precomp_gemm, engine(22))]]></system-out></testcase><system-out><![CDATA[NVIDIA H200 (sm 90), cuDNN 9.19.0, driver 580.178.04 (CUDA 13.0)]]></system-out></testsuite>
<testsuite name="model.dgrad_1" hostname="vm" timestamp="2026-12-29T04:37:26Z" tests="1" failures="1" errors="0" time="0.431" skipped="0">
<testcase name="dir=dgrad type=bf16 layout=nchw input=8x128x1x784 filter=8x128x1x7 pad=0x24 dilation=1x4" time="0.431" classname="model.dgrad_1"><failure type="wrong" message="[default pick] wide_padding: engine(73,k2=3,k13=0,k18=1,k27=2,k28=4): wrong: its result on dense integer data is not the convolution"><![CDATA[engine(73,k2=3,k13=0,k18=1,k27=2,k28=4): wrong: its result on dense integer data is not the convolution
reach: the first choice of mode A; picked by default in PyTorch
fault: wide_padding
at model.conv:16
on gpu:0 of vm: NVIDIA H200 (sm 90), cuDNN 9.19.0, driver 580.178.04 (CUDA 13.0)
reproduce: convspec run -e 'dir=dgrad type=bf16 layout=nchw input=8x128x1x784 filter=8x128x1x7 pad=0x24 dilation=1x4 algo=engine(73,k2=3,k13=0,k18=1,k27=2,k28=4)' --cudnn /opt/cudnn-9.19/lib/libcudnn.so.9
22,391 of 802,816 elements wrong in the exact pass: batch 1 and up, input column 0 to 47
  at [1, 0, 0, 0]: expected 8, got -2
  at [1, 0, 0, 2]: expected 6, got 2
  at [1, 0, 0, 3]: expected 6, got -6
  at [1, 0, 0, 4]: expected -4, got -14
workspace 1.6 MiB, marked as tensor_core

gpu:0: 1 wrong (engine(73)); 2 pass (algo_1, engine(57))]]></failure></testcase><system-out><![CDATA[NVIDIA H200 (sm 90), cuDNN 9.19.0, driver 580.178.04 (CUDA 13.0)]]></system-out></testsuite>
<testsuite name="model.wgrad_1" hostname="vm" timestamp="2026-12-29T04:37:26Z" tests="1" failures="0" errors="0" time="0.419" skipped="0">
<testcase name="dir=wgrad type=bf16 layout=nchw input=8x128x1x784 filter=8x128x1x7 pad=0x24 dilation=1x4" time="0.419" classname="model.wgrad_1"><system-out><![CDATA[gpu:0: 3 pass (algo_1, engine(49) x2)]]></system-out></testcase><system-out><![CDATA[NVIDIA H200 (sm 90), cuDNN 9.19.0, driver 580.178.04 (CUDA 13.0)]]></system-out></testsuite>
</testsuites>
