#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace er {

template <typename Signature>
class FunctionRef;

// A borrowed callback: unlike std::function it never allocates. For parameters only.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <typename F>
  requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef> && std::is_invocable_r_v<Result, F&, Args...>)
      FunctionRef(F&& function)  // NOLINT(bugprone-forwarding-reference-overload): the constraint excludes copies
      : function_(const_cast<void*>(static_cast<const void*>(std::addressof(function)))),
        invoke_([](void* target, Args... args) -> Result {
          return static_cast<Result>((*static_cast<std::remove_reference_t<F>*>(target))(std::forward<Args>(args)...));
        }) {}

  Result operator()(Args... args) const { return invoke_(function_, std::forward<Args>(args)...); }

 private:
  void* function_;
  Result (*invoke_)(void*, Args...);
};

}  // namespace er
