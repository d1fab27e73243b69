"""A daemon under test and a msgpack-rpc connection to it, with no code from the project."""

import contextlib
import fcntl
import mmap
import os
import shlex
import socket
import subprocess
import tempfile
import time

import msgpack
import numpy as np

DTYPES = {"f32": "<f4", "i32": "<i4", "i16": "<i2", "u16": "<u2", "i8": "i1", "u8": "u1"}
DTYPE_NAMES = {np.dtype(code): name for name, code in DTYPES.items()}
PATIENCE_SECONDS = 60


def daemon_command():
    """The words that start the daemon; an emulator may come first."""
    return shlex.split(os.environ["TENSORD_COMMAND"])


@contextlib.contextmanager
def acting_as(uid, gid, groups):
    """The kernel names a socket's peer by its effective ids. Needs root."""
    own_gid, own_groups = os.getegid(), os.getgroups()
    os.setgroups(groups)
    os.setegid(gid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(own_gid)
        os.setgroups(own_groups)


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class Daemon:
    """A private daemon. Leaving the `with` block checks that it exits cleanly."""

    def __init__(self, *flags, launcher=(), **popen_options):
        self.folder = tempfile.TemporaryDirectory(prefix="tensord-")
        os.chmod(self.folder.name, 0o755)
        self.path = os.path.join(self.folder.name, "socket")
        self.command = [*launcher, *daemon_command(), "--socket", self.path, *flags]
        self.popen_options = popen_options
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, **self.popen_options)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                with self.connect() as connection:
                    self.hello = connection.call("hello")
                return
            except OSError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)

    def connect(self):
        return Connection(self.path)

    def connect_as(self, uid, gid=None, groups=()):
        with acting_as(uid, uid if gid is None else gid, groups):
            return self.connect()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        status = self.process.wait(PATIENCE_SECONDS)
        self.folder.cleanup()
        assert status == 0


def sealed_memfd(size, seals=fcntl.F_SEAL_SHRINK):
    fd = os.memfd_create("test", os.MFD_ALLOW_SEALING)
    os.ftruncate(fd, size)
    fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
    return fd


class Memory:
    """A sealed memfd, mapped here."""

    def __init__(self, size):
        self.fd = sealed_memfd(size)
        self.bytes = np.frombuffer(mmap.mmap(self.fd, size), np.uint8)

    def __del__(self):
        os.close(self.fd)

    def array(self, dtype, shape, offset=0):
        return np.ndarray(shape, DTYPES[dtype], self.bytes, offset)

    def describe(self, array, buffer):
        """The tensor for `array`, any view of this memory, which is attached as `buffer`."""
        return {
            "dtype": DTYPE_NAMES[array.dtype],
            "shape": list(array.shape),
            "buffer": buffer,
            "offset": array.ctypes.data - self.bytes.ctypes.data if array.size else 0,
            "strides": [stride // array.itemsize for stride in array.strides],
        }


def inline(value):
    """An array as an inline tensor. Numbers, lists and tensor maps stay as they are."""
    if not isinstance(value, np.ndarray):
        return value
    return {"dtype": DTYPE_NAMES[value.dtype], "shape": list(value.shape), "data": value.tobytes()}


def to_array(tensor):
    return np.frombuffer(tensor["data"], DTYPES[tensor["dtype"]]).reshape(tensor["shape"])


class Connection:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_SECONDS)
        self.unpacker = msgpack.Unpacker()
        self.last_id = 0
        try:
            self.socket.connect(path)
        except OSError:
            self.socket.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.socket.close()

    def send(self, method, *params, fds=()):
        """Sends a request and returns its id."""
        self.last_id += 1
        message = msgpack.packb([0, self.last_id, method, params])
        sent = socket.send_fds(self.socket, [message], fds) if fds else 0
        if sent < len(message):
            self.socket.sendall(message[sent:])
        return self.last_id

    def receive(self):
        """The next reply, as `[1, id, error, result]`."""
        while True:
            for reply in self.unpacker:
                return reply
            received = self.socket.recv(1 << 20)
            if not received:
                raise ConnectionResetError("the daemon closed the connection")
            self.unpacker.feed(received)

    def call(self, method, *params, fds=()):
        request_id = self.send(method, *params, fds=fds)
        kind, reply_id, error, result = self.receive()
        assert (kind, reply_id) == (1, request_id)
        if error is not None:
            raise Refused(*error)
        return result

    def attach(self, memory):
        return self.call("attach", fds=[memory.fd])["buffer"]

    def evaluate(self, program, **inputs):
        """The value of the program's last statement."""
        tensors = {name: inline(value) for name, value in inputs.items()}
        (result,) = self.call("run", program, tensors)["outputs"].values()
        return to_array(result)
