// Detects the return type of a function that may return before its body has run.
#pragma once

#include <sooner/detail/type_traits.hpp>

#ifdef __GLIBCXX__
// A specialization of this template can make any type a coroutine's result. Including <coroutine> would cost
// more compile time than all of sooner, and the inline namespace is part of libstdc++'s ABI.
// NOLINTBEGIN
namespace std {
inline namespace __n4861 {
template <class, class...>
struct coroutine_traits;
}  // namespace __n4861
}  // namespace std
// NOLINTEND
#endif

namespace sooner::detail {

template <class T>
concept coroutine_result =
#ifdef __GLIBCXX__
    requires { typename std::coroutine_traits<T>::promise_type; } ||
#endif
    requires { typename T::promise_type; };

template <class T>
concept awaitable = requires(T& task) { task.await_ready(); } || requires {
  declval<T>().operator co_await();
} || requires { operator co_await(declval<T>()); };

template <class T>
concept future = requires(T& result) { result.valid(), result.wait(), result.get(); };

template <class T>
concept asynchronous_result = class_type<T> && (coroutine_result<T> || awaitable<T> || future<T>);

}  // namespace sooner::detail
