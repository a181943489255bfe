"""What headers cannot say of each API. Patterns are regular expressions for a function's whole name and tags."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Api:
    name: str
    # (pattern, spool domain, category in the trace): the first that matches.
    domains: list[tuple[str, str, str]]
    # Whether the library exports its wrappers. If not, its probe hands them out with call_bind().
    is_exported: bool = True
    # What a function returns when no runtime is there, by its result type; else 0.
    failures: dict[str, int] = field(default_factory=dict)
    keeps_arguments: bool = True
    # Calls that keep their caller's address.
    sites: str = ""
    # (pattern, struct call_hook in the API's probe): the first that matches.
    hooks: list[tuple[str, str]] = field(default_factory=list)
    # The type that hooks and the decoder look at, what it is to the decoder, and the hook for its other users.
    subject: str = ""
    subject_role: str = "CALL_NO_SUBJECT"
    subject_hook: str = ""
    # Parameters of type char* that hold a string on the way in. Every char const* does.
    texts: tuple[str, ...] = ()
    # Enumerations that are shown by name.
    constants: dict[str, dict[int, str]] = field(default_factory=dict)
    # Structs passed by value that are shown, as "TYPE NAME" for each member. Others are recorded as a digest.
    members: dict[str, list[str]] = field(default_factory=dict)
    # Types that rocprofv3 calls something else.
    spellings: dict[str, str] = field(default_factory=dict)


def numbered(names: str) -> dict[int, str]:
    return dict(enumerate(names.split()))


HIP_WORK = r"(?!hipGraph(Add|Exec|\w+Node)|hipDrvGraph|hipMemGet)hip\w*(Launch|Memcpy|Memset|Malloc|Alloc|Free)\w*"

HIP = Api(
    "hip",
    domains=[
        (r"__hip.*", "SPOOL_HIP_COMPILER", "CATEGORY_HIP_COMPILER_API_EXT"),
        (r".*", "SPOOL_HIP_RUNTIME", "CATEGORY_HIP_RUNTIME_API_EXT"),
    ],
    failures={"hipError_t": 100},  # hipErrorNoDevice
    sites=HIP_WORK + r"|hip\w*(Synchronize|Wait(Event|Value|External)|MemPrefetch)\w*",
    hooks=[
        (r"__hipPushCallConfiguration|hipConfigureCall", "hip_configuration_hook"),
        (r"hipLaunchKernel(_spt)?|hipLaunchByPtr", "hip_launch_hook"),
        (r"hipGraphLaunch(_spt)?", "hip_graph_launch_hook"),
        (r"hipGraphInstantiate\w*", "hip_new_graph_hook"),
        (r"hip(Ext)?StreamCreate\w*", "hip_new_stream_hook"),
        (r"hip\w+Synchronize(_spt)?|hip(Stream|Event)Query(_spt)?|hipMemcpy(?!\w*Async)\w*|hipFree", "hip_wait_hook"),
        (HIP_WORK + r"|hipMem(Create|Release)|hip\w*Array(3D)?(Create|Destroy)", "hip_work_hook"),
    ],
    subject="ihipStream_t*",
    subject_role="CALL_STREAM",
    subject_hook="hip_work_hook",
    texts=("deviceFunction", "deviceVar", "hostVar"),
    constants={
        "hipMemcpyKind": {
            **numbered("HostToHost HostToDevice DeviceToHost DeviceToDevice Default"),
            1024: "DeviceToDeviceNoCU",
        }
    },
    members={
        "dim3": ["unsigned int x", "unsigned int y", "unsigned int z"],
        "hipExtent": ["unsigned long width", "unsigned long height", "unsigned long depth"],
        "hipPitchedPtr": ["void* ptr", "unsigned long pitch", "unsigned long xsize", "unsigned long ysize"],
        "hipMemLocation": ["int type", "int id"],
    },
    spellings={"dim3": "rocprofiler_dim3_t"},
)

HSA = Api(
    "hsa",
    domains=[
        (r"core:\d+", "SPOOL_HSA_CORE", "CATEGORY_HSA_CORE_API"),
        (r"amd:\d+", "SPOOL_HSA_AMD", "CATEGORY_HSA_AMD_EXT_API"),
        (r"image:\d+", "SPOOL_HSA_IMAGE", "CATEGORY_HSA_IMAGE_EXT_API"),
        (r"finalizer:\d+", "SPOOL_HSA_FINALIZER", "CATEGORY_HSA_FINALIZE_EXT_API"),
    ],
    is_exported=False,
    keeps_arguments=False,
)

RCCL = Api(
    "rccl",
    domains=[(r".*", "SPOOL_RCCL", "CATEGORY_RCCL_API")],
    failures={"ncclResult_t": 2},  # ncclSystemError
    sites=r"nccl(All\w+|Reduce\w*|Bcast|Broadcast|Gather|Scatter|Send|Recv|GroupEnd|CommInit\w+|CommSplit)",
    hooks=[
        (r"ncclCommInitRank(Config)?", "rccl_init_rank_hook"),
        (r"ncclCommInitRankScalable", "rccl_init_scalable_hook"),
        (r"ncclCommSplit", "rccl_split_hook"),
        (r"ncclCommInitAll", "rccl_init_all_hook"),
        (r"ncclComm(Destroy|Abort)", "rccl_destroy_hook"),
        (r"nccl(All\w+|Reduce\w*|Bcast|Broadcast|Gather|Scatter|Send|Recv)", "rccl_use_hook"),
    ],
    subject="ncclComm*",
    subject_role="CALL_COMMUNICATOR",
    constants={
        "ncclDataType_t": numbered(
            "ncclInt8 ncclUint8 ncclInt32 ncclUint32 ncclInt64 ncclUint64 ncclFloat16 ncclFloat32 ncclFloat64"
            " ncclBfloat16 ncclFloat8e4m3 ncclFloat8e5m2"
        ),
        "ncclRedOp_t": numbered("ncclSum ncclProd ncclMax ncclMin ncclAvg"),
    },
    spellings={"CUstream_st*": "ihipStream_t*"},
)

OPENCL_WORK = r"cl(Enqueue\w+|Create(Buffer|Image|Pipe)\w*|ReleaseMemObject|SVM(Alloc|Free))"
OPENCL_HANDLES = "platform_id", "device_id", "context", "command_queue", "mem", "program", "kernel", "event", "sampler"

OPENCL = Api(
    "opencl",
    domains=[(r".*", "SPOOL_OPENCL", "CATEGORY_OPENCL_API")],
    is_exported=False,
    sites=OPENCL_WORK + r"|cl(Finish|WaitForEvents|(Build|Compile|Link)Program)",
    hooks=[(OPENCL_WORK, "opencl_work_hook")],
    subject="_cl_command_queue*",
    subject_role="CALL_STREAM",
    spellings={f"_cl_{name}*{rest}": f"cl_{name}{rest}" for name in OPENCL_HANDLES for rest in ("", "*", " const*")},
)

APIS = [HIP, HSA, RCCL, OPENCL]
