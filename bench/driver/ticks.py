"""Where a core's time goes, as the kernel samples it at each tick of its clock."""

from dataclasses import dataclass
from pathlib import Path

FEWEST_THAT_TELL = 20


@dataclass
class Ticks:
    user: int = 0
    kernel: int = 0

    @staticmethod
    def of_core(core: int) -> "Ticks":
        lines = Path("/proc/stat").read_text().splitlines()
        fields = next(line for line in lines if line.startswith(f"cpu{core} ")).split()
        user, nice, system, _, _, interrupts, soft_interrupts = map(int, fields[1:8])
        return Ticks(user + nice, system + interrupts + soft_interrupts)

    def add_span(self, before: "Ticks", after: "Ticks") -> None:
        self.user += after.user - before.user
        self.kernel += after.kernel - before.kernel

    def kernel_share(self) -> float | None:
        total = self.user + self.kernel
        return round(self.kernel / total, 2) if total >= FEWEST_THAT_TELL else None
