# What the tests that need a model hub, the export script and the tokenizer's benchmark use. `./dev hub` creates it.
name: inframe-hub
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch=2.13.*=cpu_generic*
  - torchvision=*=cpu*
  - transformers=5.17
  - tokenizers=0.23
  - onnx
  - einops
  - pillow
  - pytest
  # Vendors' providers and the packages of published architectures, which conda-forge does not have.
  - pip
  - pip:
      - onnxruntime-ep-openvino==1.8.1
      - onnxruntime-webgpu==1.27.0
      - onnxscript==0.7.2  # conda-forge's is too old for this PyTorch.
      - spandrel==0.4.2
      - spandrel-extra-arches==0.2.0
      - diffusers==0.44.0
