// Compiles the WGSL on standard input with Tint, the compiler of Chromium's WebGPU. It needs no GPU.
import { text } from "node:stream/consumers";
import { create } from "webgpu";

const code = await text(process.stdin);
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();
device.pushErrorScope("validation");
device.createShaderModule({ code });
const error = await device.popErrorScope();
if (error) {
  console.error(error.message);
}
process.exit(error ? 1 : 0);
