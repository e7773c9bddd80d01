// Telling containers apart at compile time. Every trait ignores `const` and references.
#pragma once

#include <type_traits>

namespace skepu {

template <class T>
class Vector;
template <class T>
class Matrix;

namespace detail {

template <class Container>
class Iterator;

template <class T>
std::integral_constant<int, 1> rankOf(const Vector<T>*);
template <class T>
std::integral_constant<int, 2> rankOf(const Matrix<T>*);
std::integral_constant<int, 0> rankOf(const void*);

/// The dimensions of a container, or of a class derived from one; 0 for any other type.
template <class C>
inline constexpr int kRank = 0;
template <class C>
requires std::is_class_v<std::remove_cvref_t<C>>
inline constexpr int kRank<C> =
    decltype(rankOf(static_cast<std::remove_cvref_t<C>*>(nullptr)))::value;

template <class T>
struct IsIterator : std::false_type {};
template <class Container>
struct IsIterator<Iterator<Container>> : std::true_type {};

template <class T>
inline constexpr bool kIsIterator = IsIterator<std::remove_cvref_t<T>>::value;

}  // namespace detail

template <class C>
struct is_skepu_container : std::bool_constant<detail::kRank<C> != 0> {};
template <class C>
struct is_skepu_vector : std::bool_constant<detail::kRank<C> == 1> {};
template <class C>
struct is_skepu_matrix : std::bool_constant<detail::kRank<C> == 2> {};

}  // namespace skepu
