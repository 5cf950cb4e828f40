# A seat's image, unless a run names another. Its base is published for amd64 and arm64, and has bash, curl, git and gcc.
FROM python:3.12-bookworm
ENV PIP_DISABLE_PIP_VERSION_CHECK=1
