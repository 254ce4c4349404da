"""Puts the agentcol binary in the wheel. dist.mk sets the variables; without them the wheel is the client alone."""

import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VERSION = os.environ.get("AGENTCOL_WHEEL_VERSION", "0.0.0")

# The binary is static, so one wheel serves glibc and musl. Go 1.26 needs macOS 12.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class CarryBinary(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        platform = os.environ.get("AGENTCOL_WHEEL_PLATFORM")
        if not platform:
            return
        if platform not in PLATFORM_TAGS:
            raise ValueError(f"no wheel is made for {platform}, only for {', '.join(PLATFORM_TAGS)}")
        folder = Path(os.environ["AGENTCOL_WHEEL_FILES"])
        binary = "agentcol.exe" if platform.startswith("windows/") else "agentcol"
        build_data["tag"] = f"py3-none-{PLATFORM_TAGS[platform]}"
        build_data["pure_python"] = False
        build_data["shared_scripts"][str(folder / binary)] = binary
        build_data["extra_metadata"][str(folder / "THIRD_PARTY_LICENSES")] = "THIRD_PARTY_LICENSES"
