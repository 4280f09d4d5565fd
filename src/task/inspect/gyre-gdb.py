"""gdb commands for the loop of the selected thread, in a live process or a core file.

    gyre tasks      lists the tasks, each under the one in whose scope it runs
    gyre bt ID      shows a task's stack; more arguments go to gdb's backtrace
"""
import gdb
import gdb.unwinder

# What switch.S leaves at a stopped task's stack pointer.
SAVED = {
    "i386:x86-64": ["r15", "r14", "r13", "r12", "rbx", "rbp", "pc"],
    "aarch64": [f"x{number}" for number in range(19, 29)] + [None] * 8 + ["x29", "pc"],
}


def word(address):
    return int(gdb.parse_and_eval(f"*(unsigned long *){address}"))


def text(address):
    value = gdb.parse_and_eval(f"(char *){address}").string("latin-1")
    return "".join(c if " " <= c <= "~" else "?" for c in value)


class Scheduler:
    def __init__(self):
        try:
            self.address = int(gdb.parse_and_eval("(unsigned long)&gyre__scheduler"))
            entry = int(gdb.parse_and_eval("(unsigned long)&gyre__layout"))
        except gdb.error as error:
            raise gdb.GdbError(f"This needs a running Gyre program that is not stripped: {error}")
        size = gdb.lookup_type("long").sizeof
        self.offsets = {}
        while word(entry):
            self.offsets[text(word(entry))] = word(entry + size)
            entry += 2 * size

    def read(self, address, field):
        return word(address + self.offsets[field])

    def members(self, address, field, link_field):
        link = self.read(address, field)
        while link:
            yield link - self.offsets[link_field]
            link = word(link)

    def tasks(self):
        """Yields each task's depth and address."""
        root = self.address + self.offsets["scheduler.root"]
        pending = [(root, 0, 0)]
        while pending:
            scope, outer_owner, depth = pending.pop()
            owner = self.read(scope, "gyre_scope.owner")
            if not owner and scope != root:
                raise gdb.GdbError("This core file lacks the tasks' stacks. gcore leaves them "
                                   "out, unless the program ran with GYRE_DISABLE=guard-advice.")
            if owner != outer_owner:
                yield depth, owner
                depth += 1
            for task in self.members(scope, "gyre_scope.tasks", "gyre_task.link"):
                if task != owner:
                    yield depth, task
            inner = self.members(scope, "gyre_scope.scopes", "gyre_scope.sibling")
            pending += reversed([(each, owner, depth) for each in inner])

    def state(self, task):
        if task in (self.read(self.address, f"scheduler.{role}") for role in ("current", "hidden")):
            return "running"
        if self.read(task, "gyre_task.wait"):
            return "waits in " + text(self.read(task, "gyre_task.waits_in"))
        return "ready" if self.read(task, "gyre_task.stack") else "not started"


class FrameId:
    def __init__(self, sp, pc):
        self.sp, self.pc = sp, pc


class Pose(gdb.unwinder.Unwinder):
    """Makes a stopped task the caller of the thread's innermost frame. No register is changed."""

    def __init__(self):
        super().__init__("gyre")
        self.saved_sp = self.level = None

    def __call__(self, frame):
        if not self.saved_sp:
            return None
        if self.level is None:
            self.level = frame.level()
        if frame.level() != self.level:
            return None
        pointer = gdb.lookup_type("void").pointer()
        saved = SAVED[frame.architecture().name()]
        info = frame.create_unwind_info(
            FrameId(gdb.Value(self.saved_sp).cast(pointer), frame.read_register("pc")))
        for index, register in enumerate(saved):
            if register:
                value = gdb.Value(word(self.saved_sp + 8 * index))
                info.add_saved_register(register, value.cast(pointer))
        info.add_saved_register("sp", gdb.Value(self.saved_sp + 8 * len(saved)).cast(pointer))
        return info

    def backtrace(self, saved_sp, arguments):
        self.saved_sp, self.level = saved_sp, None
        gdb.invalidate_cached_frames()
        try:
            shown = gdb.execute(f"backtrace {arguments}", to_string=True)
        finally:
            self.saved_sp = None
            gdb.invalidate_cached_frames()
        gdb.write(shown[max(shown.find(f"#{self.level + 1} "), 0):])


class Tasks(gdb.Command):
    """List the tasks of the selected thread's loop."""

    def invoke(self, arguments, from_tty):
        scheduler = Scheduler()
        for depth, task in scheduler.tasks():
            name = text(scheduler.read(task, "gyre_task.name"))
            gdb.write(f"{'  ' * min(depth, 20)}task {scheduler.read(task, 'gyre_task.id')} "
                      f"'{name}': {scheduler.state(task)}\n")


class Backtrace(gdb.Command):
    """Show a task's stack.
Usage: gyre bt ID [ARGUMENTS OF BACKTRACE]"""

    def invoke(self, arguments, from_tty):
        scheduler = Scheduler()
        wanted, _, rest = arguments.partition(" ")
        for _, task in scheduler.tasks():
            if str(scheduler.read(task, "gyre_task.id")) == wanted:
                break
        else:
            raise gdb.GdbError(f"No task has the number '{wanted}'; see gyre tasks.")
        if scheduler.state(task) == "running":
            gdb.execute(f"backtrace {rest}")
        elif scheduler.state(task) == "not started":
            raise gdb.GdbError("That task has not started.")
        elif "gyre_task.context.sp" not in scheduler.offsets:
            raise gdb.GdbError("A build that switches with ucontext cannot show this.")
        else:
            pose.backtrace(scheduler.read(task, "gyre_task.context.sp"), rest)


class Gyre(gdb.Command):
    """See the tasks of a Gyre program."""


pose = Pose()
gdb.unwinder.register_unwinder(None, pose, replace=True)
Gyre("gyre", gdb.COMMAND_STACK, prefix=True)
Tasks("gyre tasks", gdb.COMMAND_STACK)
Backtrace("gyre bt", gdb.COMMAND_STACK)
