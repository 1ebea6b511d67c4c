#pragma once

#include <type_traits>
#include <utility>

namespace roofbeam {

/// A callable that is only borrowed, so that passing it never allocates.
template <class... Arguments>
class CallableRef {
 public:
  template <class Callable>
    requires(!std::is_same_v<Callable, CallableRef>)
  CallableRef(const Callable& callable)
      : callable_(&callable), call_([](const void* object, Arguments... arguments) {
          (*static_cast<const Callable*>(object))(std::forward<Arguments>(arguments)...);
        }) {}

  void operator()(Arguments... arguments) const { call_(callable_, std::forward<Arguments>(arguments)...); }

 private:
  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace roofbeam
