#pragma once

#include <atomic>

namespace cistern::detail {

template <class Item>
struct InboxLink {
  Item* next = nullptr;
  bool posted = false;  // guarded by the item's lock
};

// The items that need attention, so that nobody has to look through all of them. An item is in it
// at most once, and posting it again touches nothing that threads share.
template <class Item, InboxLink<Item> Item::*kLink>
class Inbox {
 public:
  // The item is locked.
  void post(Item& item) {
    InboxLink<Item>& link = item.*kLink;
    if (link.posted) return;
    link.posted = true;
    link.next = newest_;
    while (!newest_.compare_exchange_weak(link.next, &item)) {
    }
  }

  [[nodiscard]] Item* newest() const { return newest_; }
  // The links are then the taker's, each until it clears `posted`.
  [[nodiscard]] Item* take_all() { return newest() == nullptr ? nullptr : newest_.exchange({}); }

 private:
  alignas(64) std::atomic<Item*> newest_ = nullptr;
};

}  // namespace cistern::detail
