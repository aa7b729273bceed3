#include "run/reapply/workers.h"

#include <atomic>
#include <csignal>

#include "base/interrupt.h"
#include "run/transactions.h"

extern "C" {
#include <pgstat.h>
#include <postmaster/bgworker.h>
#include <storage/dsm.h>
#include <storage/ipc.h>
#include <storage/lmgr.h>
#include <tcop/tcopprot.h>
#include <utils/guc.h>
}

namespace er::run {

// What the leader and its workers share. The items follow it in memory.
struct ReapplyWorkers::Shared {
  std::span<int64_t> items() { return {reinterpret_cast<int64_t*>(this + 1), item_count}; }

  void take_blocks(FunctionRef<void(std::span<const int64_t>, uint64_t)> slice) {
    for (size_t start = 0; (start = next_item.fetch_add(pace.block_size)) < item_count;) {
      for (auto block = items().subspan(start, std::min(pace.block_size, item_count - start)); !block.empty();) {
        check_interrupts();
        if (has_stopped) return;
        const auto slice_of_block = block.first(std::min(pace.commit_interval, block.size()));
        slice(slice_of_block, done_count);
        done_count += slice_of_block.size();
        block = block.subspan(slice_of_block.size());
      }
    }
  }

  NameData entity;
  ReapplyPass pass;
  ReapplyPace pace;
  size_t item_count;
  Oid database;
  Oid login;
  Oid role;
  size_t work_mem;
  std::atomic<size_t> next_item = 0;
  std::atomic<uint64_t> done_count = 0;
  std::atomic<bool> has_stopped = false;
};

namespace {

using Shared = ReapplyWorkers::Shared;

ReapplyWorkers* running_workers = nullptr;

// Runs before a dying leader's lock is released, so that no worker begins a transaction after that.
void stop_workers(int /*code*/, Datum /*argument*/) {
  if (running_workers != nullptr) running_workers->stop();
}

void stop_workers_at_exit() {
  static bool is_registered = false;
  if (!std::exchange(is_registered, true)) pg::call([] { before_shmem_exit(stop_workers, 0); });
}

BackgroundWorkerHandle* start_worker(const std::string& entity, dsm_segment* segment) {
  BackgroundWorker worker{};
  worker.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION;
  worker.bgw_start_time = BgWorkerStart_RecoveryFinished;
  worker.bgw_restart_time = BGW_NEVER_RESTART;
  worker.bgw_main_arg = UInt32GetDatum(dsm_segment_handle(segment));
  worker.bgw_notify_pid = MyProcPid;
  strlcpy(worker.bgw_library_name, "$libdir/er_extension", sizeof worker.bgw_library_name);
  strlcpy(worker.bgw_function_name, "er_reapply_worker", BGW_MAXLEN);
  strlcpy(worker.bgw_type, "er reapply worker", BGW_MAXLEN);
  strlcpy(worker.bgw_name, concat("er reapply worker for ", entity).c_str(), BGW_MAXLEN);
  BackgroundWorkerHandle* handle = nullptr;
  return pg::call([&] { return RegisterDynamicBackgroundWorker(&worker, &handle); }) ? handle : nullptr;
}

void in_transaction(FunctionRef<void()> work) {
  const pg::AllocateIn outside(CurrentMemoryContext);
  pg::call([] {
    SetCurrentStatementStartTimestamp();
    StartTransactionCommand();
  });
  use_read_committed();
  work();
  allow_commit_to_be_lost();
  pg::call([] { CommitTransactionCommand(); });
}

void serve(Shared& shared) {
  pg::call([&] { BackgroundWorkerInitializeConnectionByOid(shared.database, shared.login, 0); });
  const std::string work_mem = concat(shared.work_mem / 1024);
  in_transaction([&] {
    pg::call([&] {
      SetCurrentRoleId(shared.role, superuser_arg(shared.role));
      SetConfigOption("er.work_mem", work_mem.c_str(), PGC_USERSET, PGC_S_SESSION);
    });
  });
  pgstat_report_activity(STATE_RUNNING, "er.reapply");
  shared.take_blocks([&](std::span<const int64_t> items, uint64_t) {
    in_transaction([&] {
      in_session(NameStr(shared.entity), Locking::of_worker(), [&](catalog::Entity& entity) {
        const Oid journal = entity.table_oid(catalog::tables.reapply_parts.name());
        pg::call([&] { LockRelationOid(journal, RowExclusiveLock); });  // see er_internal.outlast_workers
        if (!shared.has_stopped) shared.pass.carry_out(entity, items);
      });
    });
  });
}

}  // namespace

ReapplyWorkers::ReapplyWorkers(const std::string& entity, const ReapplyPass& pass, std::span<const int64_t> items,
                               ReapplyPace pace, size_t worker_count) {
  const size_t size = sizeof(Shared) + items.size_bytes();
  if (worker_count > 0) segment_ = pg::call([&] { return dsm_create(size, DSM_CREATE_NULL_IF_MAXSEGMENTS); });
  if (segment_ == nullptr) private_memory_.resize(size / sizeof(int64_t));
  shared_ = new (segment_ != nullptr ? dsm_segment_address(segment_) : private_memory_.data())
      Shared{.entity = {},
             .pass = pass,
             .pace = pace,
             .item_count = items.size(),
             .database = MyDatabaseId,
             .login = GetAuthenticatedUserId(),
             .role = GetUserId(),
             .work_mem = pg::make_workspace().memory_limit};
  namestrcpy(&shared_->entity, entity.c_str());
  std::ranges::copy(items, shared_->items().begin());
  if (segment_ == nullptr) return;

  stop_workers_at_exit();
  workers_.reserve(worker_count);
  while (workers_.size() < worker_count) {
    BackgroundWorkerHandle* worker = start_worker(entity, segment_);
    if (worker == nullptr) break;
    workers_.push_back(worker);
  }
  running_workers = this;
  dsm_pin_mapping(segment_);
}

void ReapplyWorkers::stop() {
  shared_->has_stopped = true;
  for (BackgroundWorkerHandle* worker : workers_) TerminateBackgroundWorker(worker);
}

// An aborted transaction would leave the workers running and the segment mapped. None of these calls can fail.
ReapplyWorkers::~ReapplyWorkers() {
  if (segment_ == nullptr) return;
  stop();
  running_workers = nullptr;
  dsm_detach(segment_);
}

void ReapplyWorkers::work(FunctionRef<void(std::span<const int64_t>, uint64_t)> slice) {
  shared_->take_blocks(slice);
  for (BackgroundWorkerHandle* worker : workers_) pg::call([&] { WaitForBackgroundWorkerShutdown(worker); });
}

}  // namespace er::run

extern "C" PGDLLEXPORT void er_reapply_worker(Datum handle) {
  pqsignal(SIGTERM, die);
  BackgroundWorkerUnblockSignals();
  dsm_segment* segment = dsm_attach(DatumGetUInt32(handle));
  if (segment == nullptr) return;  // the leader has gone
  er::pg::enter_void([&] { er::run::serve(*static_cast<er::run::Shared*>(dsm_segment_address(segment))); });
}
