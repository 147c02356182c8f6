# conda env create -f environment.yml && conda activate companion && companion lab
name: companion
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - ollama=0.24.*=cpu*
  - pip
  - pip:
      - -e .  # the Python dependencies are listed in pyproject.toml
