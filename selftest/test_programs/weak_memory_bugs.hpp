// Bugs that have no data race, and that sequential consistency hides. Each is a class template whose first
// parameter provides the atomics, so that the benchmark can also run it under Relacy, in C++14. The second
// parameter says whether the bug is repaired.
#pragma once

namespace weak_bugs {

enum Order { relaxed, acquire, release, acq_rel, seq_cst };

#define WEAK_BUG(Name, count)               \
  template <class Atomic, bool is_repaired> \
  struct Name : WithThreads<count>

template <int count>
struct WithThreads {
  static constexpr int thread_count = count;
};

/// A worker announces that it will sleep and then looks for work, while a producer does the reverse.
WEAK_BUG(MissedSleeper, 2) {
  Atomic job_count, sleeper_count;
  bool is_job_handled[2] = {};
  void run(int thread) {
    (thread == 0 ? job_count : sleeper_count).store(1, is_repaired ? seq_cst : release);
    is_job_handled[thread] =
        (thread == 0 ? sleeper_count : job_count).load(is_repaired ? seq_cst : acquire) > 0;
  }
  bool is_correct() { return is_job_handled[0] || is_job_handled[1]; }
};

/// A reader publishes a hazard pointer and validates it, while a writer unlinks the node and scans.
WEAK_BUG(HazardPointer, 2) {
  Atomic is_unlinked, hazard;
  bool is_used = false, is_reclaimed = false;
  void run(int thread) {
    if (thread == 0) {
      hazard.store(1, release);
      Atomic::fence(is_repaired ? seq_cst : acq_rel);
      is_used = is_unlinked.load(acquire) == 0;
    } else {
      is_unlinked.store(1, release);
      Atomic::fence(seq_cst);
      is_reclaimed = hazard.load(acquire) == 0;
    }
  }
  bool is_correct() { return !is_used || !is_reclaimed; }
};

/// A ring buffer's slot is an atomic, and its index is published without a release.
WEAK_BUG(RingIndex, 2) {
  Atomic slot, size;
  int received = 5;
  void run(int thread) {
    if (thread == 0) {
      slot.store(5, relaxed);
      size.store(1, is_repaired ? release : relaxed);
    } else if (size.load(acquire) == 1) {
      received = slot.load(relaxed);
    }
  }
  bool is_correct() { return received == 5; }
};

/// The middle stage of a pipeline passes a signal on without acquiring it.
WEAK_BUG(Relay, 3) {
  Atomic payload, first_signal, second_signal;
  int received = 5;
  void run(int thread) {
    if (thread == 0) {
      payload.store(5, relaxed);
      first_signal.store(1, release);
    } else if (thread == 1) {
      second_signal.store(first_signal.load(is_repaired ? acquire : relaxed), release);
    } else if (second_signal.load(acquire) == 1) {
      received = payload.load(relaxed);
    }
  }
  bool is_correct() { return received == 5; }
};

/// A sequence lock's reader validates with no fence after the data.
WEAK_BUG(TornSnapshot, 2) {
  Atomic sequence, width, height;
  bool is_torn = false;
  void run(int thread) {
    if (thread == 0) {
      sequence.store(1, relaxed);
      Atomic::fence(release);
      width.store(3, relaxed);
      height.store(3, relaxed);
      sequence.store(2, release);
      return;
    }
    const int first_sequence = sequence.load(acquire);
    const bool differs = width.load(relaxed) != height.load(relaxed);
    if (is_repaired) Atomic::fence(acquire);
    is_torn = differs && first_sequence != 1 && sequence.load(relaxed) == first_sequence;
  }
  bool is_correct() { return !is_torn; }
};

/// The last owner of a counted object reads a total that the other owner has added to.
WEAK_BUG(LastOwner, 2) {
  Atomic released_count, parts[2];
  int total = 0;
  void run(int thread) {
    parts[thread].store(1, relaxed);
    if (released_count.fetch_add(1, is_repaired ? acq_rel : release) == 1)
      total = parts[0].load(relaxed) + parts[1].load(relaxed);
  }
  bool is_correct() { return total == 2; }
};

/// Two observers must agree on which of two events came first.
WEAK_BUG(Observers, 4) {
  Atomic events[2];
  bool saw_first[2] = {};
  void run(int thread) {
    const Order order = is_repaired ? seq_cst : acquire;
    const int own = thread % 2;
    if (thread < 2) {
      events[own].store(1, seq_cst);
    } else {
      saw_first[own] = events[own].load(order) == 1 && events[1 - own].load(order) == 0;
    }
  }
  bool is_correct() { return !saw_first[0] || !saw_first[1]; }
};

/// A relaxed store overwrites the flag that carried the release.
WEAK_BUG(OverwrittenFlag, 2) {
  Atomic payload, stage;
  int received = 5;
  void run(int thread) {
    if (thread == 0) {
      payload.store(5, relaxed);
      stage.store(1, release);
      stage.store(2, is_repaired ? release : relaxed);
    } else if (stage.load(acquire) == 2) {
      received = payload.load(relaxed);
    }
  }
  bool is_correct() { return received == 5; }
};

/// A lock is taken by one weak compare-exchange, with no loop, while another thread only looks at it.
WEAK_BUG(SingleAttempt, 2) {
  Atomic is_claimed;
  bool has_claimed = false;
  void run(int thread) {
    if (thread == 0) has_claimed = is_claimed.compare_exchange(0, 1, !is_repaired);
    if (thread == 1) is_claimed.load(relaxed);
  }
  bool is_correct() { return has_claimed; }
};

/// A worker's "done" is overwritten by the "queued" that was stored before the job was handed over.
WEAK_BUG(LostStatus, 2) {
  Atomic status, job;
  bool has_run = false;
  void run(int thread) {
    if (thread == 0) {
      status.store(1, relaxed);
      job.store(1, is_repaired ? release : relaxed);
    } else if (job.load(acquire) == 1) {
      has_run = true;
      status.store(2, relaxed);
    }
  }
  bool is_correct() { return !has_run || status.load(relaxed) == 2; }
};

#define FOR_EACH_WEAK_BUG(X) \
  X(MissedSleeper)           \
  X(HazardPointer)           \
  X(RingIndex)               \
  X(Relay) X(TornSnapshot) X(LastOwner) X(Observers) X(OverwrittenFlag) X(SingleAttempt) X(LostStatus)

}  // namespace weak_bugs
